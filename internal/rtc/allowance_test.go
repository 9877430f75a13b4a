package rtc

import "testing"

func TestAllowanceIsThreeTimesWhatCameAndCannotBeSavedUp(t *testing.T) {
	var a Allowance
	a.Earn(100)
	if a.Spend(301) || !a.Spend(200) || !a.Spend(100) || a.Spend(1) {
		t.Error("100 bytes did not allow exactly 300")
	}
	for range 1000 {
		a.Earn(100)
	}
	if a.Spend(maxAllowance+300) || !a.Spend(maxAllowance) {
		t.Errorf("the allowance did not stop at about %d bytes", maxAllowance)
	}
}

package cluster

import (
	"encoding/json"
	"testing"
)

func TestAListingFromAnotherNodeKeepsLargeIntegers(t *testing.T) {
	const sent = `{"rooms":[{"ID":"den","Metadata":{"owner":76561198000000000},"Unrounded":{"owner":76561198000000001}}]}`
	var page listReply
	if err := json.Unmarshal([]byte(sent), &page); err != nil {
		t.Fatal(err)
	}
	if owner := page.infos()[0].ExactMetadata()["owner"]; owner != json.Number("76561198000000001") {
		t.Errorf("the owner is %v", owner)
	}
}

// Package duration words the error for a length of time that cannot be read, in a flag or in the config.
package duration

import (
	"fmt"
	"regexp"
	"strconv"
)

var daysOrWeeks = regexp.MustCompile(`^(\d{1,5}(?:\.\d{1,2})?) ?(d|days?|w|weeks?)$`)

// Expected says what to write instead of a text that time.ParseDuration has refused. It follows the words "must be".
func Expected(text string) string {
	match := daysOrWeeks.FindStringSubmatch(text)
	if match == nil {
		return "a time with its unit, like 500ms, 30s, 2m or 48h"
	}
	count, _ := strconv.ParseFloat(match[1], 64) // The pattern has checked it.
	hours := count * 24
	if match[2][0] == 'w' {
		hours *= 7
	}
	return fmt.Sprintf("in hours, which are the largest unit: write %.10gh", hours)
}

package records_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tagwell/records"
)

func readTime(cell, format string) *outcome {
	return readLinks("item\ttag\ttime\np\ta\t"+cell, records.Options{TimeFormat: format})
}

func TestTimesAreReadAsWritten(t *testing.T) {
	for _, c := range []struct{ cell, format, want string }{
		{"2024-03-04T10:30:00.123+01:00", "", "2024-03-04T09:30:00.123Z"},
		{"2024-03-04t10:30:00z", "", "2024-03-04T10:30:00Z"},
		{"2024-03-04T10:30:00.947", "", "2024-03-04T10:30:00.947Z"},
		{"2024-03-04 10:30:00.123456-05", "", "2024-03-04T15:30:00.123Z"},
		{"2024-03-04 10:30:00 +0530", "", "2024-03-04T05:00:00Z"},
		{"2024-03-04 10:30:00 UTC", "", "2024-03-04T10:30:00Z"},
		{"2024/3/4 9:30", "", "2024-03-04T09:30:00Z"},
		{"20240304", "", "2024-03-04T00:00:00Z"},
		{"04.03.2024 10:30", "", "2024-03-04T10:30:00Z"},
		{"04.03.24", "", "2024-03-04T00:00:00Z"},
		{"Mon, 04 Mar 2024 10:30:00 GMT", "", "2024-03-04T10:30:00Z"},
		{"March 4, 2024 1:30\u202fpm", "", "2024-03-04T13:30:00Z"},
		{"25/03/2024", "", "2024-03-25T00:00:00Z"},
		{"3/25/2024", "", "2024-03-25T00:00:00Z"},
		{"03/04/2024", "day-first", "2024-04-03T00:00:00Z"},
		{"3/4/24 12:30 AM", "month-first", "2024-03-04T00:30:00Z"},
		{"1709548200", "", "2024-03-04T10:30:00Z"},
		{"1709548200.25", "", "2024-03-04T10:30:00.25Z"},
		{"1709548200123", "", "2024-03-04T10:30:00.123Z"},
		{"1709548200", "milliseconds", "1970-01-20T18:52:28.2Z"},
		{"45355.4375", "spreadsheet", "2024-03-04T10:30:00Z"},
	} {
		t.Run(c.cell, func(t *testing.T) {
			want, err := time.Parse(time.RFC3339, c.want)
			require.NoError(t, err)
			readTime(c.cell, c.format).requireExactly(t, at(tag("p", "a"), want.UnixMilli()))
		})
	}
}

func TestDoubtfulTimesAreRefused(t *testing.T) {
	for cell, cause := range map[string]string{
		"03/04/2024":              "--time-format",
		"24-03-04":                "--time-format",
		"45355":                   "--time-format spreadsheet",
		"2024-02-30":              "not a time",
		"2024-03-04 10:30:00 CST": "not a time",
		"1709548200123456":        "not a time",
		"1.70955E+12":             "not a time",
	} {
		readTime(cell, "").requireOneRefusal(t, "line 2: ", cell, cause)
	}
	readTime("25/03/2024", "month-first").requireOneRefusal(t, "not a time")
}

package artifact

import "testing"

func TestParseSummary(t *testing.T) {
	for answer, want := range map[string]Summary{
		"Sorted.\r\n\r\nCOVERS: 2 | TestA, TestB\r\n- **Covers:** AC1, 2 | ´TestA´, ´sorts a, b´\r\nCOVERS: 3 | none": {
			Text: "Sorted.", Covers: map[int][]string{1: {"TestA", "sorts a, b"}, 2: {"TestA", "TestB", "sorts a, b"}},
		},
		"´COVERS: 1 | test_a´":                                       {Covers: map[int][]string{1: {"test_a"}}},
		"NO-FAILING-TEST: only docs\nchange\n\nDone.":                {Text: "Done.", NoTest: "only docs change"},
		"NO-FAILING-TEST: n/a":                                       {},
		"**OUTCOME: Already done**":                                  {Outcome: AlreadyDone},
		"I tried.\nOutcome: couldn't reproduce it":                   {Text: "I tried.", Outcome: CouldNotReproduce},
		"REPLY: 3 | Renamed a | b\nand c.\nREPLY: #4 | No.":          {Replies: map[int]string{3: "Renamed a | b and c.", 4: "No."}},
		"Outcome: not already done\nCovers: the parser":              {Text: "Outcome: not already done\nCovers: the parser"},
		"> OUTCOME: already done\n\n´´´\nOUTCOME: already done\n´´´": {Text: md("> OUTCOME: already done\n\n´´´\nOUTCOME: already done\n´´´")},
	} {
		equal(t, answer, ParseSummary(md(answer)), want)
	}
}

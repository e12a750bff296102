package main

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["charged"] = cmdCharged
	scriptCommands["pictures"] = cmdPictures
}

// cmdCharged fails if more requests have counted against the rate limit than its argument allows.
func cmdCharged(ts *testscript.TestScript, _ bool, args []string) {
	most, err := strconv.Atoi(args[0])
	ts.Check(err)
	counts := storyOf(ts).site.Forge.Counts()
	charged := counts.Requests - counts.NotModified
	ts.Logf("%d requests charged", charged)
	if charged > most {
		ts.Fatalf("%d requests were charged, want %d at most", charged, most)
	}
}

// cmdPictures prints the type and content of each image that the model was sent.
func cmdPictures(ts *testscript.TestScript, _ bool, _ []string) {
	for _, r := range storyOf(ts).site.Model.Requests() {
		var body struct {
			Messages []struct {
				Content []struct {
					Type   string
					Source struct {
						MediaType string `json:"media_type"`
						Data      []byte
					}
				}
			}
		}
		ts.Check(json.Unmarshal(r.Body, &body))
		for _, block := range body.Messages[0].Content {
			if block.Type == "image" {
				fmt.Fprintf(ts.Stdout(), "%s %s\n", block.Source.MediaType, block.Source.Data)
			}
		}
	}
}

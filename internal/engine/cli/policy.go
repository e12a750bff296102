package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"autopilot/internal/engine"
)

// A model API can fetch URLs, search, run code and call MCP servers, which
// would give the workbench a network. It can also read the account's stored
// data, and charge more than the meter knows. New ways to do so keep coming,
// so these lists name what may pass.
const (
	// plainFields are the top-level fields of a call.
	plainFields = ` model messages input system instructions tools tool_choice parallel_tool_calls stream stream_options
		max_tokens max_completion_tokens max_output_tokens temperature top_p top_k stop stop_sequences seed
		frequency_penalty presence_penalty response_format text output_config thinking reasoning reasoning_effort verbosity
		include store truncation context_management cache_control prompt_cache_key metadata client_metadata user `

	// plainTypes are the values of "type": content, the caller's own tools, and options.
	plainTypes = ` text image document base64 thinking redacted_thinking tool_use tool_result direct
		message input_text input_image output_text refusal image_url reasoning summary_text reasoning_text compaction compaction_trigger
		function custom namespace additional_tools function_call function_call_output custom_tool_call custom_tool_call_output
		tool_search tool_search_call tool_search_output
		ephemeral auto any none tool enabled disabled adaptive json_object json_schema grammar
		clear_thinking_20251015 clear_tool_uses_20250919 thinking_turns tool_uses input_tokens `

	// opaqueFields hold JSON Schemas and labels, which the API does not act on.
	opaqueFields = ` input_schema parameters schema output_schema metadata client_metadata `

	maxDepth = 16
)

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// checkRequest says why a call may not pass. Only the given model may be
// called, since some models search the web by themselves; "" allows any.
func checkRequest(body []byte, model string) (err error) {
	request := gjson.ParseBytes(body)
	if !json.Valid(body) || !request.IsObject() {
		return errors.New("the request is not a JSON object")
	}
	if request.Get("model").Str == "" {
		return errors.New("the request names no model")
	}
	// ForEach visits a repeated key each time, whichever one the API would use.
	request.ForEach(func(key, value gjson.Result) bool {
		switch {
		case value.Type == gjson.Null:
		case !listed(plainFields, key.Str):
			err = fmt.Errorf("the field %q is not allowed", engine.Brief(key.Str))
		case key.Str == "model" && (value.Str != request.Get("model").Str || model != "" && value.Str != model):
			err = fmt.Errorf("the model is %s, not %q", model, engine.Brief(value.Str))
		case !listed(opaqueFields, key.Str):
			err = checkValue(value, 0)
		}
		return err == nil
	})
	return err
}

func checkValue(v gjson.Result, depth int) (err error) {
	if v.Type != gjson.JSON {
		return nil
	}
	if depth > maxDepth {
		return errors.New("the request is nested too deeply")
	}
	v.ForEach(func(key, value gjson.Result) bool {
		switch name := strings.ToLower(key.Str); {
		case value.Type == gjson.Null:
		case name == "type" && !listed(plainTypes, value.Str):
			err = fmt.Errorf("the type %q is not allowed", engine.Brief(value.String()))
		case name == "file_id", strings.HasSuffix(name, "url") && !value.IsObject() && !strings.HasPrefix(value.Str, "data:"):
			err = fmt.Errorf("%q is not allowed: send the content itself", engine.Brief(key.Str))
		case name == "input" && v.Get("type").Str == "tool_use": // the model's own arguments
		case value.Type == gjson.JSON && !listed(opaqueFields, name):
			err = checkValue(value, depth+1)
		}
		return err == nil
	})
	return err
}

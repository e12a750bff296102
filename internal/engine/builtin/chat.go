package builtin

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"
)

// callChat speaks chat completions, as the many servers that copy it do.
// It sends no output limit, because they disagree on its name and on what they
// allow. It hangs up on a reply that runs over instead.
func callChat(ctx context.Context, client doer, q query) (reply, error) {
	params := openai.ChatCompletionNewParams{
		Model:         q.model,
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}
	for _, t := range tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: t.name, Description: openai.String(t.description), Parameters: t.schema(),
		}))
	}
	if q.system != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(q.system))
	}
	for _, m := range q.history {
		params.Messages = append(params.Messages, chatTurn(m)...)
	}

	service := openai.NewChatCompletionService(openAIOptions(client)...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	var answer chatAnswer
	for stream.Next() {
		if answer.add(stream.Current()); answer.size > 4*q.maxOutput {
			return reply{stop: cutOff}, nil
		}
	}
	if err := stream.Err(); err != nil {
		return reply{}, openAIError(err)
	}
	if answer.finish == "" {
		return reply{}, io.ErrUnexpectedEOF
	}
	return answer.reply(len(q.history)), nil
}

func chatTurn(m message) (messages []openai.ChatCompletionMessageParamUnion) {
	if m.reply != nil {
		if native, ok := m.reply.native.(*openai.ChatCompletionAssistantMessageParam); ok {
			return append(messages, openai.ChatCompletionMessageParamUnion{OfAssistant: native})
		}
		return append(messages, openai.AssistantMessage(m.reply.text))
	}
	for _, r := range m.results {
		messages = append(messages, openai.ToolMessage(r.text, r.id))
	}
	if len(m.images) > 0 {
		parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart(m.text)}
		for _, image := range m.images {
			parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(image)}))
		}
		return append(messages, openai.UserMessage(parts))
	}
	if m.text != "" {
		messages = append(messages, openai.UserMessage(m.text))
	}
	return messages
}

// chatAnswer joins a stream's chunks. The SDK's accumulator drops the fields
// that other servers add and want back, and needs ids that they do not all give.
type chatAnswer struct {
	text, refusal strings.Builder
	reasoning     strings.Builder // reasoning_content: DeepSeek, Kimi, llama.cpp
	details       []any           // reasoning_details: OpenRouter
	calls         []*chatCall
	finish        string
	size, tokens  int64
}

type chatCall struct {
	call
	index int64
	extra any // extra_content: Gemini's thought signature
}

func (a *chatAnswer) add(chunk openai.ChatCompletionChunk) {
	a.tokens = max(a.tokens, chunk.Usage.PromptTokens+chunk.Usage.CompletionTokens)
	if len(chunk.Choices) == 0 {
		return
	}
	choice := chunk.Choices[0]
	if choice.FinishReason != "" {
		a.finish = choice.FinishReason
	}
	delta, raw := choice.Delta, gjson.Parse(choice.Delta.RawJSON())
	reasoning := raw.Get("reasoning_content").Str
	a.text.WriteString(delta.Content)
	a.refusal.WriteString(delta.Refusal)
	a.reasoning.WriteString(reasoning)
	a.size += int64(len(delta.Content) + len(reasoning) + len(raw.Get("reasoning").Str))
	for _, detail := range raw.Get("reasoning_details").Array() {
		a.addDetail(detail)
	}
	for _, part := range delta.ToolCalls {
		c := a.callFor(part.Index, part.ID)
		if c.name == "" {
			c.name = part.Function.Name
		}
		c.args += part.Function.Arguments
		a.size += int64(len(part.Function.Arguments))
		if extra := gjson.Get(part.RawJSON(), "extra_content"); extra.IsObject() {
			c.extra = extra.Value()
		}
	}
}

// addDetail joins the pieces of a reasoning text, whose signature covers it whole.
func (a *chatAnswer) addDetail(piece gjson.Result) {
	detail, ok := piece.Value().(map[string]any)
	if !ok {
		return
	}
	if n := len(a.details); n > 0 && piece.Get("type").Str == "reasoning.text" {
		if last := a.details[n-1].(map[string]any); last["type"] == "reasoning.text" {
			before, _ := last["text"].(string)
			last["text"] = before + piece.Get("text").Str
			if signature := piece.Get("signature").Str; signature != "" {
				last["signature"] = signature
			}
			return
		}
	}
	a.details = append(a.details, detail)
}

// callFor finds the call that a piece belongs to. Some servers give every call
// index 0, so a new id also starts a new call.
func (a *chatAnswer) callFor(index int64, id string) *chatCall {
	for i := len(a.calls) - 1; i >= 0; i-- {
		if c := a.calls[i]; c.index == index && (id == "" || id == c.id) {
			return c
		}
	}
	a.calls = append(a.calls, &chatCall{call: call{id: id}, index: index})
	return a.calls[len(a.calls)-1]
}

func (a *chatAnswer) reply(turn int) reply {
	r := reply{text: a.text.String() + a.refusal.String(), tokens: a.tokens}
	// Servers that do not parse a model's thinking leave it in the text.
	if thought, rest, ok := strings.Cut(r.text, "</think>"); ok && strings.HasPrefix(strings.TrimSpace(thought), "<think>") {
		r.text = strings.TrimSpace(rest)
	}
	if a.finish == "content_filter" || a.refusal.Len() > 0 {
		r.stop = refused
	} else if a.finish == "length" {
		r.stop = cutOff
	}

	native := &openai.ChatCompletionAssistantMessageParam{}
	native.Content.OfString = openai.String(a.text.String())
	extras := map[string]any{}
	if a.reasoning.Len() > 0 {
		extras["reasoning_content"] = a.reasoning.String()
	}
	if len(a.details) > 0 {
		extras["reasoning_details"] = a.details
	}
	native.SetExtraFields(extras)
	for i, c := range a.calls {
		if c.id == "" {
			c.id = fmt.Sprintf("call_%d_%d", turn, i)
		}
		sent := &openai.ChatCompletionMessageFunctionToolCallParam{ID: c.id}
		sent.Function.Name, sent.Function.Arguments = c.name, c.validArgs()
		if c.extra != nil {
			sent.SetExtraFields(map[string]any{"extra_content": c.extra})
		}
		native.ToolCalls = append(native.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
		r.calls = append(r.calls, c.call)
	}
	r.native = native
	return r
}

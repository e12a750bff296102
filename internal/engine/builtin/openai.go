package builtin

import (
	"encoding/base64"
	"errors"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"autopilot/internal/engine"
	"autopilot/internal/engine/provider"
)

// openAIOptions are for a service, which unlike a client reads nothing from the environment.
func openAIOptions(client doer) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(provider.Root + "/v1"), option.WithHTTPClient(client), option.WithMaxRetries(0)}
}

// openAIError reads the error event that a stream may have ended with.
func openAIError(err error) error {
	var event *ssestream.StreamError
	if errors.As(err, &event) {
		return provider.ParseError(string(event.Event.Data))
	}
	return err
}

func dataURL(image engine.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

package forge

import (
	"context"
	"net/http"

	"github.com/google/go-github/v60/github"
)

// graphql runs a query and decodes its data into v. GraphQL reports errors
// with status 200; they are given the status that REST would have used.
func (c *Client) graphql(ctx context.Context, gh *github.Client, query string, variables map[string]any, v any) error {
	req, err := gh.NewRequest(http.MethodPost, c.graphqlURL, map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: v}
	resp, err := gh.Do(ctx, req, &answer)
	if err != nil || len(answer.Errors) == 0 {
		return err
	}
	switch answer.Errors[0].Type {
	case "NOT_FOUND":
		resp.StatusCode = http.StatusNotFound
	case "FORBIDDEN":
		resp.StatusCode = http.StatusForbidden
	case "UNPROCESSABLE":
		resp.StatusCode = http.StatusUnprocessableEntity
	default:
		resp.StatusCode = http.StatusBadRequest
	}
	return &github.ErrorResponse{Response: resp.Response, Message: answer.Errors[0].Message}
}

// numbered gives the variables that name an issue or pull request.
func (c *Client) numbered(n int) map[string]any {
	return map[string]any{"owner": c.owner, "name": c.name, "number": n}
}

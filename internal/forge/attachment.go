package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// MaxAttachment is the largest image that Attachment reads: 5 MiB once in base64.
const MaxAttachment = 5 << 20 * 3 / 4

// attachmentPath matches uploads on the server itself: today's form, the older
// one under a repository, and Enterprise Server's.
var attachmentPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^/(user-attachments/assets|[\w-]+/[\w-][\w.-]*/assets/\d+|storage/user/\d+/files)/[0-9a-f-]+$`)
})

// Attachment downloads a PNG, JPEG, GIF or WebP image that was uploaded to
// GitHub. Any other address is refused without a request, and only GitHub's
// own server sees the token.
func (c *Client) Attachment(ctx context.Context, address string) (mediaType string, data []byte, err error) {
	data, err = c.download(ctx, address)
	mediaType = http.DetectContentType(data)
	if err == nil && !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		err = errors.New("it is not a PNG, JPEG, GIF or WebP image")
	}
	if err != nil {
		return "", nil, explain(err, "read attachment", writeIssues)
	}
	return mediaType, data, nil
}

func (c *Client) download(ctx context.Context, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	upload, signed := c.isUpload(req.URL)
	if !upload {
		return nil, fmt.Errorf("%q is not an upload to GitHub", address)
	}
	if signed {
		req.Header.Set("Authorization", "Bearer "+c.transport.token)
	}
	client := http.Client{Timeout: requestTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Authorization")
		if len(via) > 3 || !c.isStorage(next.URL) {
			return fmt.Errorf("it redirects to %s, which is not GitHub's storage", next.URL.Host)
		}
		return nil
	}}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotFound {
		return nil, ErrNotFound
	}
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GitHub answers %d", resp.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, MaxAttachment+1))
	if len(data) > MaxAttachment {
		return nil, fmt.Errorf("it is over %d KB; attach a smaller image", MaxAttachment>>10)
	}
	return data, err
}

// isUpload reports whether u names an upload, and whether to ask for it with the token.
func (c *Client) isUpload(u *url.URL) (upload, signed bool) {
	if u.Scheme != c.server.Scheme || u.User != nil {
		return false, false
	}
	switch u.Host {
	case c.server.Host:
		upload = attachmentPath().MatchString(u.EscapedPath())
		return upload, upload
	case "user-images.githubusercontent.com", "private-user-images.githubusercontent.com", "media." + c.server.Host:
		return u.Scheme == "https", false
	}
	return false, false
}

// isStorage reports whether GitHub keeps uploads at u's host.
func (c *Client) isStorage(u *url.URL) bool {
	host, own := u.Hostname(), c.server.Hostname()
	return u.Scheme == c.server.Scheme && (host == own || strings.HasSuffix(host, "."+own) ||
		strings.HasSuffix(host, ".githubusercontent.com") ||
		strings.HasPrefix(host, "github-production-user-asset-") && strings.HasSuffix(host, ".s3.amazonaws.com"))
}

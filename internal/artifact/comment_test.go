package artifact

import "testing"

func TestCommands(t *testing.T) {
	for comment, want := range map[string][]Command{
		"/autopilot resume": {{"resume", ""}},
		"Thanks!\r\n /AutoPilot  Budget $10\r\n/autopilot\u00a0approve-plan.\r\n": {{"budget", "$10"}, {"approve-plan", ""}},
		"/autopilot dance\n/autopilot":                                            {{"dance", ""}, {"", ""}},
		"/autopilot revise: use\n´´´\nx\n´´´\n<!-- no -->\n/autopilot stop":       {{"revise", md("use\n´´´\nx\n´´´\n/autopilot stop")}},
		"/autopilot revise\n\n- a\n- b":                                           {{"revise", "- a\n- b"}},
		"> /autopilot stop\n\n/autopilot resume <!-- x -->":                       {{"resume", ""}},
		"Try /autopilot stop":                                                     nil,
		"/autopilots stop":                                                        nil,
		"´/autopilot stop´":                                                       nil,
		"´a\n/autopilot stop\nb´":                                                 nil,
		"´´´\n/autopilot stop\n´´´":                                               nil,
		"    /autopilot stop":                                                     nil,
		"> said\n/autopilot stop":                                                 nil,
		"<!--\n\n/autopilot stop\n-->":                                            nil,
		"a <!--\n/autopilot stop\n-->":                                            nil,
		"<pre>\n/autopilot stop\n</pre>":                                          nil,
		"<blockquote>\n/autopilot stop\n</blockquote>":                            nil,
	} {
		equal(t, comment, Commands(md(comment)), want)
	}
}

func TestImageURLs(t *testing.T) {
	text := `![a](https://x.test/a.png "title") [link](https://x.test/no) ![again](https://x.test/a.png)

<img width=9 alt="a src='no'" data-src="no"
  SRC="https://x.test/b?c=1&amp;d=2" />

<p><img src='https://x.test/c'></p> ![d][ref] ´![no](code)´ <!-- <img src="no"> -->

´´´
![no](block)
´´´

[ref]: https://x.test/d\_e`
	equal(t, "urls", ImageURLs(md(text)), []string{"https://x.test/a.png", "https://x.test/b?c=1&d=2", "https://x.test/c", "https://x.test/d_e"})
}

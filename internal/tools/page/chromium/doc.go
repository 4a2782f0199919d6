// Package chromium tests the page as a player meets it: a built program, and a
// headless browser. It is a module of its own, so that games do not require chromedp.
package chromium

// Package dashboard is a page that shows a server's matches and each seat's link.
// The page holds no data: it asks the admin routes, with the operator's token.
package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var files embed.FS

// Handler serves the page's files from the root.
func Handler() http.Handler {
	static, _ := fs.Sub(files, "static")
	server := http.FileServerFS(static)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'")
		server.ServeHTTP(w, r)
	})
}

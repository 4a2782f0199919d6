package api

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed dashboard
var dashboardFiles embed.FS

// dashboard serves a page that shows and controls the matches. The page holds
// no data: it asks the admin routes, with the operator's token.
func dashboard() http.Handler {
	static, _ := fs.Sub(dashboardFiles, "dashboard")
	server := http.FileServerFS(static)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'")
		server.ServeHTTP(w, r)
	})
}

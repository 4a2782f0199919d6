package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// maxFolder is the most bytes that ReadFolder holds in memory.
const maxFolder = 512 << 20

// javaScript is set by hand, since Windows's registry may give .js a type that browsers refuse.
const javaScript = "text/javascript; charset=utf-8"

// Files are the contents of a folder, by paths with forward slashes.
type Files map[string][]byte

// ReadFolder reads a page to host. It leaves out hidden files and TypeScript's declarations.
func ReadFolder(dir string) (Files, error) {
	root, err := os.OpenRoot(dir) // so that no link leads out of it
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Stat("index.html"); err != nil {
		return nil, fmt.Errorf("%s has no index.html: give the folder that build web wrote", dir)
	}
	files := Files{}
	if err := files.add(root.FS(), "", "."); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return files, nil
}

// add copies files and folders of from into the folder under.
func (f Files) add(from fs.FS, under string, names ...string) (err error) {
	var size int64
	for _, top := range names {
		err = errors.Join(err, fs.WalkDir(from, top, func(name string, entry fs.DirEntry, err error) error {
			hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
			switch {
			case err != nil:
				return err
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || entry.IsDir() || strings.HasSuffix(name, ".d.ts"):
				return nil
			}
			if info, err := fs.Stat(from, name); err == nil {
				size += info.Size()
			}
			if size > maxFolder {
				return fmt.Errorf("it holds more than %d MiB: put large files on a web server of their own", maxFolder>>20)
			}
			f[path.Join(under, name)], err = fs.ReadFile(from, name)
			return err
		}))
	}
	return err
}

// Write writes the files into a folder, which it makes if need be. It leaves other files there alone.
func (f Files) Write(dir string) error {
	for name, data := range f {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// GzipSize returns the bytes that a browser downloads for all the files from a host that compresses.
func (f Files) GzipSize() (size int) {
	for _, data := range f {
		size += min(len(data), len(compress(data)))
	}
	return size
}

func compress(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestCompression) // fails only for an unknown level
	_, _ = w.Write(data)                                    // a bytes.Buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

func fingerprint(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// A hostedFile is compressed once, when a browser first asks for it.
type hostedFile struct {
	data        []byte
	contentType string
	fingerprint string
	gzipped     func() []byte
}

// Handler serves the files, compressed. A browser keeps a file for good if its URL has
// ?v= and the file's fingerprint. It keeps any other file too, but asks whether it has changed.
func (f Files) Handler() http.Handler {
	hosted := map[string]*hostedFile{}
	for name, data := range f {
		file := &hostedFile{data: data, fingerprint: fingerprint(data), gzipped: sync.OnceValue(func() []byte { return compress(data) })}
		file.contentType = cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data))
		if ext := path.Ext(name); ext == ".js" || ext == ".mjs" {
			file.contentType = javaScript
		}
		hosted["/"+name] = file
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file := hosted[r.URL.Path]
		if strings.HasSuffix(r.URL.Path, "/") {
			file = hosted[r.URL.Path+"index.html"]
		}
		if file == nil {
			http.NotFound(w, r)
			return
		}
		file.serve(w, r)
	})
}

// acceptsGzip matches an Accept-Encoding that names gzip, with no weight or one above 0.
var acceptsGzip = regexp.MustCompile(`(?i)(^|,)\s*gzip\s*($|,|;\s*q=[0.]*[1-9])`)

func (f *hostedFile) serve(w http.ResponseWriter, r *http.Request) {
	header, body, tag := w.Header(), f.data, f.fingerprint
	header.Set("Content-Type", f.contentType)
	header.Add("Vary", "Accept-Encoding")
	header.Set("Cache-Control", "no-cache")
	if r.URL.Query().Get("v") == f.fingerprint {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if acceptsGzip.MatchString(r.Header.Get("Accept-Encoding")) && len(f.gzipped()) < len(body)*9/10 {
		header.Set("Content-Encoding", "gzip")
		body, tag = f.gzipped(), tag+"-gzip"
	}
	header.Set("ETag", `"`+tag+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

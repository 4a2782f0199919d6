//go:build linux

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPathsOnEachKindOfMapAreShort(t *testing.T) {
	for _, g := range madeUpMaps(100, 30) {
		if r, err := measureMap(g); err != nil || r.Solved != 30 || r.Worst > 1.02 || r.Total > 0.98 {
			t.Errorf("%+v, %v", r, err)
		}
	}
}

func TestAMapIsReadWithItsQueries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bend.map")
	for name, text := range map[string]string{
		path:           "type octile\r\nheight 2\r\nwidth 3\r\nmap\r\n.T.\r\n...\r\n",
		path + ".scen": "version 1\n0\tbend.map\t3\t2\t0\t0\t2\t0\t4\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	maps, err := readGridMaps(path)
	if err != nil {
		t.Fatal(err)
	}
	if r, err := measureMap(maps[0]); err != nil || r.Solved != 1 || r.Total > 0.9 {
		t.Errorf("%+v, %v", r, err)
	}
}

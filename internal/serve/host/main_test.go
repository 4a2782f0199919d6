package host_test

import (
	"flag"
	"testing"
)

// TestMain runs more tests at once than there may be cores, since they mostly wait.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8")
	m.Run()
}

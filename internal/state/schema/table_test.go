package schema

import (
	"reflect"
	"testing"

	"github.com/instep/instep"
)

func TestStoreHasTheLayoutOfTheRootPackages(t *testing.T) {
	theirs := reflect.TypeFor[instep.Table[string]]().Field(0).Type.Elem()
	if err := checkStore(theirs); err != nil {
		t.Fatal(err)
	}
	for i := range theirs.NumField() {
		var fields []reflect.StructField
		for j := range theirs.NumField() {
			fields = append(fields, theirs.Field(j))
		}
		fields[i].Type = reflect.ArrayOf(1, fields[i].Type) // the same size, and another type
		if checkStore(reflect.StructOf(fields)) == nil {
			t.Errorf("a change to %s went unseen", fields[i].Name)
		}
	}
}

package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheGeneratedFileIsUpToDate(t *testing.T) {
	source, err := os.ReadFile("../fast.go")
	if err != nil {
		t.Fatal(err)
	}
	want, err := generate(source)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../fast_fused.go")
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("fast_fused.go does not match fast.go; run go generate ./internal/chip/tile (%v)", err)
	}
}

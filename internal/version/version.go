// Package version says which build of Atoll this is.
package version

import (
	"runtime/debug"
	"sync"
)

// Development is the version of a build that carries none.
const Development = "development"

// release is set by the release script, through the linker.
var release string

// Get returns a release's version, or else the one that the go command noted for the module.
func Get() string {
	if release != "" {
		return release
	}
	if main := build().Main.Version; main != "" && main != "(devel)" {
		return main
	}
	return Development
}

// Kubernetes returns the release of Kubernetes that is linked in, or "" if that is not known.
func Kubernetes() string {
	for _, module := range build().Deps {
		if module.Path == "k8s.io/kubernetes" {
			return module.Version
		}
	}
	return ""
}

var build = sync.OnceValue(func() *debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info
	}
	return &debug.BuildInfo{}
})

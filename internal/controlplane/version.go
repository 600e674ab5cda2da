package controlplane

import (
	"cmp"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/component-base/compatibility"

	build "atoll.dev/atoll/internal/version"
)

// linkedVersion reports the release of Kubernetes that is linked in. Left alone, Kubernetes
// calls itself v0.0.0 unless its own build scripts say otherwise, and Helm charts refuse that.
type linkedVersion struct{ compatibility.EffectiveVersion }

// Info is what /version answers.
func (v linkedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = cmp.Or(build.Kubernetes(), "v"+info.Major+"."+info.Minor+".0"), ""
	return info
}

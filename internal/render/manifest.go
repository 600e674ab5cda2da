// Package render turns an object on the hub into the manifest that members are sent.
// It does no I/O.
package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/internal/kind"
	"atoll.dev/atoll/internal/object"
	"atoll.dev/atoll/internal/override"
)

// mostBytes is as much as an API server accepts.
const mostBytes = 3 << 20

// Manifest is an object ready to be created on a member. It is shared and never changed.
type Manifest struct {
	object.Ref
	// JSON carries the hub's mark and the digest.
	JSON []byte
	// Digest stands for everything in JSON but the marks.
	Digest string
	// Rules are those of the object's kind.
	Rules *kind.Rules
	// Needs are the objects that it refers to, unless NeedsErr says why that is unknown.
	Needs    []kind.Dependency
	NeedsErr error
	// Applied are the overrides that shaped it.
	Applied []override.Applied

	stored []byte
}

// Same reports whether other would serve in place of m.
func (m *Manifest) Same(other *Manifest) bool {
	return m != nil && other != nil && m.Digest == other.Digest && m.Rules == other.Rules && reflect.DeepEqual(m.Applied, other.Applied)
}

// Template is the manifest of an object before it is tailored to any cluster.
type Template struct {
	*Manifest
	// Workload describes its replicas, unless WorkloadErr says why they are unknown.
	Workload    kind.Workload
	WorkloadErr error
}

// Renderer renders for one hub.
type Renderer struct {
	// Identity is the hub's secret identity. It keys digests, so that a digest
	// cannot confirm a guess at a Secret.
	Identity []byte
	// Defaults returns an object as the hub would complete it, or nil for a kind that it
	// does not know. Without it no kind is known.
	Defaults func(object.Tree) object.Tree
}

func (r Renderer) completed(tree object.Tree) object.Tree {
	if r.Defaults == nil {
		return nil
	}
	return r.Defaults(tree)
}

// Mark returns the value of atoll.HubLabel on this hub's copies.
func (r Renderer) Mark() string {
	return r.Hash()[:16]
}

// Hash returns the whole hash of the hub's identity, of which Mark is the start.
func (r Renderer) Hash() string {
	sum := sha256.Sum256(r.Identity)
	return hex.EncodeToString(sum[:])
}

// Digest stands for content, and confirms no guess at it to anyone but this hub.
func (r Renderer) Digest(content []byte) string {
	mac := hmac.New(sha256.New, r.Identity)
	mac.Write(content)
	return hex.EncodeToString(mac.Sum(nil)[:12])
}

// Render returns the manifest of a template, which was read as resource.
func (r Renderer) Render(resource object.Resource, rules *kind.Rules, template *object.Object) (*Template, error) {
	stored, err := object.Decode(template.JSON)
	if err != nil {
		return nil, err
	}
	stored["apiVersion"], stored["kind"] = resource.APIVersion(), resource.Kind
	manifest := &Manifest{Ref: object.Ref{Resource: resource, Namespace: template.Namespace, Name: template.Name}, Rules: rules, stored: template.JSON}
	rendered := &Template{Manifest: manifest}
	rendered.Workload, rendered.WorkloadErr = rules.Workload(stored)
	manifest.Needs, manifest.NeedsErr = rules.Dependencies(stored)

	written := writtenPart(stored)
	delete(stored, "status")
	stored["metadata"] = portableMetadata(&template.Meta)
	r.removeDefaults(stored, written)
	rules.Prune(stored, &template.Meta)
	return rendered, r.seal(manifest, stored)
}

func (r Renderer) seal(manifest *Manifest, tree object.Tree) error {
	content, err := object.Encode(tree)
	switch {
	case err != nil:
		return err
	case len(content) > mostBytes:
		return fmt.Errorf("the copy has %d bytes, and the limit is %d MiB; make it smaller", len(content), mostBytes>>20)
	case object.NestsDeeper(content, object.MostLevels):
		return fmt.Errorf("the copy nests deeper than the limit of %d levels; flatten it", object.MostLevels)
	}
	manifest.Digest = r.Digest(content)

	object.Set(tree, r.Mark(), "metadata", "labels", atoll.HubLabel)
	object.Set(tree, manifest.Digest, "metadata", "annotations", atoll.DigestAnnotation)
	manifest.JSON, err = object.Encode(tree)
	return err
}

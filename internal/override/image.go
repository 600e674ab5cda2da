package override

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/distribution/reference"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

var (
	tagPattern    = regexp.MustCompile("^" + reference.TagRegexp.String() + "$")
	digestPattern = regexp.MustCompile("^" + reference.DigestRegexp.String() + "$")
)

func imageStep(o policy.ImageOverrider) step {
	edit := func(text string, b *budget) (string, error) {
		// Matching a reference is slow.
		if err := b.spend(itemWork * (1 + len(text) + len(o.Value))); err != nil {
			return "", err
		}
		return editImage(text, o)
	}
	if o.Predicate != nil {
		return step{"edit the image at " + o.Predicate.Path, rewriter(o.Predicate.Path, edit)}
	}
	return step{"edit an image", func(t *tailor) error {
		spec, path := t.podSpec()
		for _, list := range []string{"initContainers", "containers"} {
			for i, container := range object.Items(spec, list) {
				edited, err := edit(object.At[string](container, "image"), t.budget)
				if err != nil {
					return fmt.Errorf("at %s/%s/%d/image: %w", path, list, i, err)
				}
				container["image"] = edited
			}
		}
		return nil
	}}
}

func editImage(text string, o policy.ImageOverrider) (string, error) {
	parsed, err := parseImage(text)
	if err != nil {
		return "", err
	}
	edit := func(part string) string {
		switch o.Operator {
		case policy.OverriderAdd:
			return part + o.Value
		case policy.OverriderReplace:
			return o.Value
		}
		return ""
	}
	switch {
	case o.Component == policy.Registry:
		parsed.registry = edit(parsed.registry)
	case o.Component == policy.Repository:
		parsed.repository = edit(parsed.repository)
	case o.Operator == policy.OverriderRemove:
		parsed.tag, parsed.digest = "", ""
	case parsed.tag == "":
		parsed.setVersion(edit(parsed.digest))
	default:
		parsed.setVersion(edit(parsed.tag))
	}
	return parsed.String(), nil
}

// An image is [registry/]repository[:tag][@digest]. No part is implied.
type image struct{ registry, repository, tag, digest string }

func parseImage(text string) (image, error) {
	if !reference.ReferenceRegexp.MatchString(text) {
		return image{}, errors.New("it is not an image reference")
	}
	var i image
	text, i.digest, _ = strings.Cut(text, "@")
	if host, rest, ok := strings.Cut(text, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost") {
		i.registry, text = host, rest
	}
	i.repository, i.tag, _ = strings.Cut(text, ":")
	return i, nil
}

// setVersion takes a tag, a digest or tag@digest, and ignores anything else. A new tag
// does not keep the old digest, which would go on choosing the old image.
func (i *image) setVersion(version string) {
	tag, digest, both := strings.Cut(version, "@")
	switch {
	case tagPattern.MatchString(tag) && (!both || digestPattern.MatchString(digest)):
		i.tag, i.digest = tag, digest
	case digestPattern.MatchString(version):
		i.tag, i.digest = "", version
	}
}

func (i *image) String() string {
	text := i.repository
	if i.registry != "" {
		text = i.registry + "/" + text
	}
	if i.tag != "" {
		text += ":" + i.tag
	}
	if i.digest != "" {
		text += "@" + i.digest
	}
	return text
}

package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"atoll.dev/atoll/api/atoll/v1alpha1"
	"atoll.dev/atoll/internal/object"
)

var errPlanTooLarge = fmt.Errorf("a plan takes at most %d objects and %d MiB of JSON; split the input", v1alpha1.MaxPlanObjects, v1alpha1.MaxPlanBytes>>20)

func readManifests(cmd *cobra.Command, files *resource.FilenameOptions) (manifests []runtime.RawExtension, err error) {
	if len(files.Filenames) == 0 && files.Kustomize == "" {
		return nil, errors.New("there is nothing to plan; give manifests with -f or -k")
	}
	defer waitingFor(cmd, "the input")()
	size, source := 0, ""
	err = resource.NewLocalBuilder().Unstructured().FilenameParam(false, files).Flatten().Do().Visit(func(info *resource.Info, err error) error {
		if err != nil {
			return err
		}
		if info.Source != source && hidesDocuments(info.Source) {
			say(cmd.ErrOrStderr(), "Warning: %s has lines that end in CR alone, so kubectl and this plan miss some of its documents; use LF or CRLF.", info.Source)
		}
		data, err := object.Encode(info.Object.(runtime.Unstructured).UnstructuredContent())
		manifests, source = append(manifests, runtime.RawExtension{Raw: data}), info.Source
		if size += len(data); size > v1alpha1.MaxPlanBytes || len(manifests) > v1alpha1.MaxPlanObjects {
			return errPlanTooLarge
		}
		return err
	})
	switch {
	case errors.Is(err, errPlanTooLarge):
		return nil, errPlanTooLarge
	case err != nil:
		// The loader repeats a document that lacks a kind, and that may be a Secret.
		cause, _, _ := strings.Cut(err.Error(), " in '")
		return nil, fmt.Errorf("cannot read the input: %s", cause)
	case len(manifests) == 0:
		return nil, errors.New("the input holds no object; check the paths, and add -R to read folders within folders")
	}
	return manifests, nil
}

// hidesDocuments reports whether a file has a separator that kubectl's loader passes over in silence. A pipe cannot be read twice.
func hidesDocuments(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4*v1alpha1.MaxPlanBytes {
		return false
	}
	data, _ := os.ReadFile(path) //nolint:gosec // The user named it, and the loader has read it.
	return bytes.Contains(data, []byte("\r---"))
}

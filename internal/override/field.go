package override

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"atoll.dev/atoll/api/karmada/policy"
	"atoll.dev/atoll/internal/object"
)

// A format is the syntax of a document in a string. Its errors are not passed on, as parsers quote their input.
type format struct {
	name   string
	decode func([]byte, *budget) (any, error)
	encode func(io.Writer, any) error
	// surplus is what encode writes after the document.
	surplus string
}

var (
	jsonFormat = format{"JSON", decodeJSON, encodeJSON, "\n"}
	yamlFormat = format{"YAML", decodeYAML, encodeYAML, ""}

	errDeep = fmt.Errorf("it nests deeper than the limit of %d levels", object.MostLevels)
)

func fieldStep(o policy.FieldOverrider) step {
	f, written := jsonFormat, o.JSON
	if len(o.YAML) > 0 {
		f, written = yamlFormat, o.YAML
	}
	operations := make([]*operation, len(written))
	for i, w := range written {
		operations[i] = newOperation(w.Operator, w.SubPath, w.Value.Raw, decodeExactly)
	}
	return step{fmt.Sprintf("edit the %s at %s", f.name, o.FieldPath), rewriter(o.FieldPath, func(text string, b *budget) (string, error) {
		root, err := f.read(text, b)
		if err != nil {
			return "", err
		}
		d := document{root: root, budget: b}
		for i, op := range operations {
			if err := cmp.Or(b.edit(), d.patch(op)); err != nil {
				return "", fmt.Errorf("%s: %w", describe(op.operator, written[i].SubPath), err)
			}
		}
		return f.write(d.root, b)
	})}
}

func (f format) read(text string, b *budget) (any, error) {
	if err := b.spend(len(text)); err != nil {
		return nil, err
	}
	root, err := f.decode(bytes.TrimPrefix([]byte(text), []byte("\uFEFF")), b)
	if err != nil && !errors.Is(err, errWork) && !errors.Is(err, errDeep) {
		err = fmt.Errorf("it is not one %s document", f.name)
	}
	return root, err
}

func (f format) write(root any, b *budget) (string, error) {
	var text strings.Builder
	if f.encode(paidWriter{&text, b}, root) != nil {
		return "", cmp.Or(b.spend(0), fmt.Errorf("the result cannot be written as %s", f.name))
	}
	return strings.TrimSuffix(text.String(), f.surplus), nil
}

// decodeExactly keeps numbers as they are spelled, since the program that reads them is unknown.
func decodeExactly(data []byte, into any) error {
	if !json.Valid(data) {
		return errors.New("not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func decodeJSON(data []byte, _ *budget) (root any, err error) {
	if object.NestsDeeper(data, object.MostLevels) {
		return nil, errDeep
	}
	err = decodeExactly(data, &root)
	return root, err
}

func encodeJSON(w io.Writer, root any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(root)
}

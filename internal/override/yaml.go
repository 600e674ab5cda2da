package override

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"

	"atoll.dev/atoll/internal/object"
)

// decodeYAML returns a document as a tree whose scalars are nodes, so that each is written back
// as it was spelled: whether 1.10 or yes is a string is for the program that reads it to say.
// It refuses a stream of several documents, of which writing back would keep only the first.
func decodeYAML(data []byte, b *budget) (root any, err error) {
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for first := true; ; first = false {
		var node yaml.Node
		if err := stream.Decode(&node); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		if err := payFor(&node, 0, false, b); err != nil {
			return nil, err
		}
		// Decoding it whole refuses repeated keys, and values that do not fit their tags.
		var content any
		if err := node.Decode(&content); err != nil {
			return nil, err
		}
		if first {
			root, err = fromNode(node.Content[0])
		} else if content != nil {
			err = errors.New("several documents")
		}
		if err != nil {
			return nil, err
		}
	}
}

// payFor charges for what a document's length does not show: all that its aliases stand for,
// and the library's comparing each key of a map with every other.
func payFor(node *yaml.Node, depth int, aliased bool, b *budget) error {
	work := 0
	if aliased {
		work = 4*itemWork + len(node.Value)
	}
	switch keys := len(node.Content) / 2; {
	case depth > object.MostLevels+1:
		return errDeep
	case node.Kind == yaml.AliasNode:
		return payFor(node.Alias, depth, true, b)
	case node.Kind == yaml.MappingNode:
		work += keys * keys / 32
	}
	err := b.spend(work)
	for i := 0; i < len(node.Content) && err == nil; i++ {
		err = payFor(node.Content[i], depth+1, aliased, b)
	}
	return err
}

func fromNode(node *yaml.Node) (value any, err error) {
	switch {
	case node.Kind == yaml.AliasNode:
		return fromNode(node.Alias)
	case node.Kind == yaml.MappingNode:
		var children map[string]yaml.Node
		err = node.Decode(&children)
		fields := make(map[string]any, len(children))
		for name, child := range children {
			if err == nil {
				fields[name], err = fromNode(&child)
			}
		}
		return fields, err
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = fromNode(node.Content[i])
		}
		return items, err
	case node.ShortTag() == "!!null":
		return nil, nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: node.Tag, Style: node.Style, Value: node.Value}, nil
}

func encodeYAML(w io.Writer, root any) error {
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(withPlainNumbers(root)); err != nil {
		return err
	}
	return encoder.Close()
}

// withPlainNumbers keeps the numbers that a patch brought from being quoted as strings.
func withPlainNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(value)}
	case map[string]any:
		for name, field := range value {
			value[name] = withPlainNumbers(field)
		}
	case []any:
		for i, item := range value {
			value[i] = withPlainNumbers(item)
		}
	}
	return value
}

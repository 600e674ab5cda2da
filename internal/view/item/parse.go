package item

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"atoll.dev/atoll/api/atoll"
	"atoll.dev/atoll/api/karmada/search"
	"atoll.dev/atoll/internal/object"
)

// maxVersion bounds a member's resource version, which becomes part of every caller's.
const maxVersion = 32

var errLongVersion = errors.New("it sent a resourceVersion of more than 32 bytes")

// Parser reads the objects of one member. It reuses its buffers, so it serves one goroutine.
//
// It takes an object's name and Atoll's marks out wherever and however they are spelled,
// so that no member can pass an object off as another's.
type Parser struct {
	kind    *Kind
	cluster string

	namespace, name, version, uid       []byte
	labels, annotations, metadata, body []byte
	fields                              [][]byte
	joined, packed                      []byte

	source bytes.Buffer
	nested jsontext.Decoder
}

// Parser returns a parser for the objects of a cluster.
func (k *Kind) Parser(cluster string) *Parser {
	return &Parser{kind: k, cluster: cluster, fields: make([][]byte, len(k.fields))}
}

// Parse reads one object.
func (p *Parser) Parse(data []byte) (*Item, error) {
	return p.read(jsontext.NewDecoder(bytes.NewBuffer(data), object.Trusting))
}

func (p *Parser) read(in *jsontext.Decoder) (*Item, error) {
	for _, buffer := range [...]*[]byte{&p.namespace, &p.name, &p.version, &p.uid, &p.labels, &p.annotations, &p.metadata, &p.body} {
		*buffer = (*buffer)[:0]
	}
	for slot := range p.fields {
		p.fields[slot] = p.fields[slot][:0]
	}
	switch err := eachMember(in, func(name []byte) error { return p.readMember(in, name) }); {
	case err != nil:
		return nil, err
	case len(p.version) > maxVersion:
		return nil, errLongVersion
	}
	return p.item(), nil
}

func (p *Parser) readMember(in *jsontext.Decoder, name []byte) error {
	switch string(name) {
	case "kind", "apiVersion":
		return in.SkipValue()
	case "metadata":
		return eachMember(in, func(name []byte) error { return p.readMetadata(in, name) })
	}
	paths := p.kind.paths.children[string(name)]
	value, err := copyMember(&p.body, name, in)
	if err != nil || paths == nil {
		return err
	}
	p.source = *bytes.NewBuffer(value)
	p.nested.Reset(&p.source, object.Trusting)
	return paths.pick(&p.nested, p.fields)
}

func (p *Parser) readMetadata(in *jsontext.Decoder, name []byte) error {
	switch string(name) {
	case "name":
		return copyText(&p.name, in)
	case "namespace":
		return copyText(&p.namespace, in)
	case "uid":
		return copyText(&p.uid, in)
	case "resourceVersion":
		return copyText(&p.version, in)
	case "labels":
		return copyMap(&p.labels, in, atoll.ClusterLabel)
	case "annotations":
		return copyMap(&p.annotations, in, search.CachedFromAnnotation)
	}
	_, err := copyMember(&p.metadata, name, in)
	return err
}

// copyMap appends the entries of a map of strings in one spelling, without the named one.
func copyMap(to *[]byte, in *jsontext.Decoder, without string) error {
	return eachMember(in, func(key []byte) error {
		if string(key) == without {
			return in.SkipValue()
		}
		if len(*to) > 0 {
			*to = append(*to, ',')
		}
		*to = append(appendQuoted(*to, key), ':')
		value, err := readText(in)
		*to = appendQuoted(*to, value)
		return err
	})
}

func (p *Parser) item() *Item {
	i := &Item{kind: p.kind, annotated: len(p.annotations) > 0}
	i.Cluster = p.cluster

	rest := p.joined[:0]
	rest = append(rest, p.annotations...)
	if i.annotated {
		rest = append(rest, '}')
	}
	if len(p.namespace) > 0 {
		rest = appendQuoted(append(rest, `,"namespace":`...), p.namespace)
	}
	if len(p.uid) > 0 {
		rest = appendQuoted(append(rest, `,"uid":`...), p.uid)
	}
	rest = append(append(rest, p.metadata...), '}')
	i.metadataSize = int32(len(rest))
	rest = append(append(rest, p.body...), '}')
	p.packed = p.kind.dictionary.Encode(p.packed, rest)
	i.size, i.packed = int32(len(rest)), slices.Clone(p.packed)

	// All the text shares one allocation.
	p.joined = rest[:0]
	for _, part := range [...][]byte{p.namespace, p.name, p.version, p.uid, p.labels} {
		p.joined = append(p.joined, part...)
	}
	for _, value := range p.fields {
		p.joined = append(append(p.joined, value...), 0)
	}
	text := string(p.joined)
	take := func(part []byte) (taken string) {
		taken, text = text[:len(part)], text[len(part):]
		return taken
	}
	i.Namespace, i.Name, i.Version, i.UID, i.labels = take(p.namespace), take(p.name), take(p.version), take(p.uid), take(p.labels)
	i.fields = text
	return i
}

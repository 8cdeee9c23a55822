package records

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tagwell/names"
	"tagwell/transfer/wire"
)

const (
	// maxKeys bounds what is remembered of a file whose keys are its data.
	maxKeys = 1000
	noRole  = roles
)

// remark is a comment or a code fence, which holds no record.
var remark = regexp.MustCompile("^\\s*(#|//|```)")

// fromFirstObject returns head without the remarks at its start, or nil if it is
// not JSON Lines.
func fromFirstObject(head []line) []line {
	for i, l := range head {
		switch text := bytes.TrimSpace(l.text); {
		// "#" can also head a table, whose first cell may be a {GUID}.
		case i == 0 && bytes.HasPrefix(text, []byte("{")), bytes.HasPrefix(text, []byte(`{"`)):
			return head[i:]
		case len(text) > 0 && !remark.Match(text):
			return nil
		}
	}
	return nil
}

// objects reads JSON Lines, whose keys serve as headers.
type objects struct {
	lines   *lines
	content Content
	columns *columns
	reader  wire.Objects
	roles   map[string]Role
}

func openObjects(lines *lines, head []line, content Content, options Options) (*objects, *columns, error) {
	o := &objects{lines: lines, content: content, roles: map[string]Role{}}
	var keys, stems []string
	var firstErr error
	for _, l := range head {
		err := o.reader.Each(l.text, func(key []byte, _ jsontext.Value) error {
			if len(keys) < maxKeys && !slices.Contains(stems, stem(string(key))) {
				keys, stems = append(keys, string(key)), append(stems, stem(string(key)))
			}
			return nil
		})
		if l.number == head[0].number {
			firstErr = err
		}
	}
	var err error
	if o.columns, err = findColumns(keys, content, options.Columns); err != nil {
		if firstErr != nil {
			err = objectFault(head[0], firstErr)
		}
		return nil, nil, fmt.Errorf("line %d: %w", head[0].number, err)
	}
	for i, key := range keys {
		o.roles[key] = noRole
		if role := slices.Index(o.columns.position[:], i+1); role >= 0 {
			o.roles[key] = Role(role)
		}
	}
	return o, o.columns, nil
}

// stem makes one key of "tag" and "Tags", as lines need not agree on it.
func stem(key string) string { return strings.TrimSuffix(normalize(key), "s") }

// roleOf lets a key that the first lines did not have take a free role.
func (o *objects) roleOf(key []byte) Role {
	if role, known := o.roles[string(key)]; known {
		return role
	}
	c, header, found := o.columns, string(key), noRole
	for _, role := range o.content.roles {
		if c.has(role) && stem(c.headers[c.position[role]-1]) == stem(header) {
			found = role
			break
		}
		if !c.has(role) && !c.chosen[role] && slices.ContainsFunc(usualHeaders[role], func(group string) bool { return inGroup(group, header) }) {
			c.headers = append(c.headers, header)
			c.bind(role, len(c.headers)-1)
			found = role
			break
		}
	}
	if len(o.roles) < 2*maxKeys {
		o.roles[header] = found
	}
	return found
}

func (o *objects) next(r *row) error {
	next, err := o.lines.nextFilled()
	for err == nil && next.text[0] != '{' && remark.Match(next.text) {
		next, err = o.lines.nextFilled()
	}
	if err != nil {
		return err
	}
	r.line = next.number
	var seen [roles]bool
	err = o.reader.Each(next.text, func(key []byte, value jsontext.Value) error {
		role := o.roleOf(key)
		if role == noRole {
			return nil
		}
		if seen[role] {
			return fmt.Errorf("the line has %s twice", names.Quote(string(key)))
		}
		seen[role] = true
		var ok bool
		switch value.Kind() {
		case 'n':
			ok = true
		case 't', 'f':
			r.cells[role], ok = string(value), role == Approved
		case '[':
			r.lists[role], ok = jsonList(value)
			ok = ok && (role == Tag || role == User || role == From)
		default:
			r.cells[role], ok = wire.Text(value)
		}
		if !ok {
			return fmt.Errorf("the %s cannot be %s; write it as a string", role, names.Quote(string(value)))
		}
		return nil
	})
	if err != nil {
		return objectFault(next, err)
	}
	return nil
}

func objectFault(l line, err error) error {
	if !utf8.Valid(l.text) {
		return errNotUTF8
	}
	return fault{err}
}

// jsonList reads an array of strings and numbers, passing over nulls. The list
// is never nil.
func jsonList(array []byte) ([]string, bool) {
	var values []jsontext.Value
	if json.Unmarshal(array, &values) != nil {
		return nil, false
	}
	list := make([]string, 0, len(values))
	for _, value := range values {
		if text, ok := wire.Text(value); ok {
			list = append(list, text)
		} else if value.Kind() != 'n' {
			return nil, false
		}
	}
	return list, true
}

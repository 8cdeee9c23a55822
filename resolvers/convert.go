package resolvers

import "tagwell/graph/model"

// The schema's defaults. gqlgen's executor passes nil for an explicit null,
// which means the same as leaving the argument out.
const (
	defaultPageSize         = 20
	defaultRelated          = 10
	defaultTagSuggestions   = 5
	defaultQuerySuggestions = 10
	defaultPartitions       = 1
)

func valueOr[T any](given *T, byDefault T) T {
	if given == nil {
		return byDefault
	}
	return *given
}

// nullIfZero is for what the services mark as absent by its zero value.
func nullIfZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return new(value)
}

// each never returns nil, which GraphQL would show as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, element := range list {
		converted[i] = convert(element)
	}
	return converted
}

func itemOf(id string) model.Item { return model.Item{ID: id} }
func tagOf(name string) model.Tag { return model.Tag{ID: name, Name: name} }
func userOf(id string) model.User { return model.User{ID: id} }

# Run `go tool gqlgen generate` after changing this file or the schema.
schema:
  - graph/schema.graphqls

exec:
  package: generated
  filename: graph/generated/generated.go

model:
  package: model
  filename: graph/model/models_gen.go

skip_mod_tidy: true
skip_validation: true
omit_complexity: true # graph/cost.go prices a query
omit_root_models: true
omit_resolver_fields: true
omit_enum_json_marshalers: true
omit_slice_element_pointers: true
struct_fields_always_pointers: false

# A field with `resolver: true` also needs a line in graph/bindings.go.
models:
  ID:
    model: github.com/99designs/gqlgen/graphql.ID
  Int64:
    model: github.com/99designs/gqlgen/graphql.Int64
  Time:
    model: tagwell/graph/model.Time
  ItemConnection:
    model: tagwell/graph/model.ItemConnection
  ItemEdge:
    model: tagwell/graph/model.ItemEdge
  Item:
    fields:
      tags: { resolver: true }
      users: { resolver: true }
  Tag:
    fields:
      itemCount: { resolver: true }
      items: { resolver: true }
      synonyms: { resolver: true }
      related: { resolver: true }
  User:
    fields:
      itemCount: { resolver: true }
      items: { resolver: true }
  Product:
    fields:
      linkCount: { resolver: true }
      apiKeys: { resolver: true }

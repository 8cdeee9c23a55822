schema: [schema.graphqls]
exec:
  filename: graph/generated.go
  package: graph
model:
  filename: graph/models.go
  package: graph
skip_mod_tidy: true
skip_validation: true
omit_resolver_fields: true
models:
  Item:
    fields:
      tags: { resolver: true }
  Tag:
    fields:
      items: { resolver: true }

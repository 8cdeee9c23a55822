schema:
  - ${TAGWELL_URL}/graphql:
      headers:
        Authorization: Bearer ${TAGWELL_KEY}
documents: src/**/*.graphql
generates:
  src/gql/:
    preset: client
    config:
      strictScalars: true
      scalars:
        Time: string
        Int64: number
  schema.graphql:
    plugins: [schema-ast]

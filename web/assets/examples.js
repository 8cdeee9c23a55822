// GraphiQL's first tabs. Each runs as it is against the demo product.

/** @type {{ query: string, variables?: object }[]} */
export const examples = [
  {
    query: `# Welcome to Tagwell. Press Ctrl-Enter to run
# this, and Ctrl-Space to complete a field. The
# book on the left describes the whole schema.
#
# Each tab is an example for the product of
# \`tagwell serve --demo\`.
query ItemTags {
  item(id: "p1") {
    id
    tags {
      name
      itemCount
    }
    users {
      id
    }
  }
}
`,
  },
  {
    query: `# A tag's items, newest first. For the next
# page, copy endCursor into the "after" variable
# below. "NYC" is cleaned, and is a synonym.
query TagItems($tag: String!, $after: String) {
  tag(name: $tag) {
    name
    itemCount
    synonyms
    related(first: 3) {
      name
    }
    items(first: 5, after: $after) {
      pageInfo {
        hasNextPage
        endCursor
      }
      edges {
        taggedAt
        node {
          id
          tags {
            name
          }
        }
      }
    }
  }
}
`,
    variables: { tag: "NYC", after: null },
  },
  {
    query: `# Sunsets at a beach or in the mountains, in
# color.
query Find {
  findItems(
    filter: {
      allOf: ["sunset"]
      anyOf: ["beach", "mountains"]
      noneOf: ["black and white"]
    }
    first: 5
  ) {
    nodes {
      id
      tags {
        name
      }
    }
  }
}
`,
  },
  {
    query: `# What to offer while someone types. Try "ny" (a
# synonym), "york" (a later word), "cafe" (no
# accent) and "mountian" (a typo).
query Suggest($typed: String!) {
  suggestTags(prefix: $typed) {
    name
    itemCount
    matchedSynonym
  }
  suggestQueries(prefix: $typed, first: 5) {
    text
    count
  }
}
`,
    variables: { typed: "su" },
  },
  {
    query: `# Names are cleaned, and synonyms applied. Run
# it twice: the second time changes nothing.
# removeTags and setTags work the same way.
mutation AddTags {
  addTags(itemId: "my-photo", tags: ["Sundown", "  Street   ART "]) {
    added
    item {
      id
      tags {
        name
        itemCount
      }
    }
  }
}
`,
  },
  {
    query: `# Merges one tag into another. Lookups give the
# merged result at once, while a job moves the
# links: follow it with job(id:).
mutation Merge {
  addSynonym(from: "seaside", to: "beach") {
    job {
      id
      state
      done
      total
    }
  }
}
`,
  },
  {
    query: `# The product that your key belongs to.
query Overview {
  product {
    id
    linkCount
    quota {
      requestsPerSecond
      maxLinks
      maxTagsPerItem
    }
  }
  tags(first: 5) {
    nodes {
      name
      itemCount
    }
  }
  synonyms {
    nodes {
      from
      to
    }
  }
}
`,
  },
];

-- The database behind PostGraphile. The links come on standard input, as CSV.
-- Foreign keys are declared in comments, so that writes do not pay for them.

create table items (
  pk bigint generated always as identity primary key,
  key text collate "C" not null unique
);

create table tags (
  pk integer generated always as identity primary key,
  name text collate "C" not null unique,
  item_count integer not null -- not indexed, so that its updates stay heap-only
) with (fillfactor = 80);

create table taggings (
  item_pk bigint not null,
  tagged_at timestamptz not null default now(),
  tag_pk integer not null
);

create temporary table incoming (item text collate "C", tag text collate "C", tagged_at timestamptz);
\copy incoming from pstdin csv header

insert into items (key) select item from incoming group by item order by min(tagged_at);
insert into tags (name, item_count) select tag, count(*) from incoming group by tag order by tag;
insert into taggings
  select items.pk, tagged_at, tags.pk
  from incoming join items on key = item join tags on name = tag
  order by 1, 3;

alter table taggings add primary key (item_pk, tag_pk);
create index on taggings (tag_pk, tagged_at desc, item_pk);

comment on table taggings is '@foreignKey (item_pk) references items (pk)|@fieldName item
@foreignKey (tag_pk) references tags (pk)|@fieldName tag|@foreignFieldName taggings';

create function items_tags(item items) returns setof tags language sql stable as $$
  select tags.* from taggings join tags on tags.pk = tag_pk where item_pk = item.pk order by name
$$;
comment on function items_tags is '@simpleCollections only';

create function suggest_tags(prefix text) returns setof tags language sql stable as $$
  select * from tags where name >= prefix and name < prefix || chr(1114111)
  order by item_count desc, name limit 5
$$;
comment on function suggest_tags is '@simpleCollections only';

-- Returns the names that were new on the item. Tags are locked in name order,
-- so that calls cannot deadlock.
create function add_tags(item_key text, names text[]) returns text[] language plpgsql strict as $$
declare
  item bigint;
  tag integer;
  tag_name text;
  added text[] := '{}';
begin
  insert into items (key) values (item_key) on conflict do nothing returning pk into item;
  if not found then
    select pk into item from items where key = item_key for update;
  end if;
  for tag_name in select distinct unnest(names) order by 1 loop
    select pk into tag from tags where name = tag_name;
    if not found then
      insert into tags (name, item_count) values (tag_name, 0)
        on conflict (name) do update set name = excluded.name returning pk into tag;
    end if;
    insert into taggings (item_pk, tag_pk) values (item, tag) on conflict do nothing;
    if found then
      update tags set item_count = item_count + 1 where pk = tag;
      added := added || tag_name;
    end if;
  end loop;
  return added;
end
$$;
comment on function add_tags is '@resultFieldName added';

vacuum (freeze, analyze) items, tags, taggings;
checkpoint;

package demo

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"tagwell/suggest"
	"tagwell/tagging"
)

const photoCount = 1500

// The dates are fixed, so that the manual's examples give the same answers on any day.
var (
	firstUpload = time.Date(2024, time.January, 1, 9, 0, 0, 0, time.UTC)
	lastUpload  = time.Date(2025, time.December, 31, 18, 0, 0, 0, time.UTC)
)

type photo struct {
	owner string
	tags  []string
}

// The first photos are the ones that the manual and GraphiQL's examples name.
var knownPhotos = []photo{
	{"ana", list("beach, golden hour, ocean, sunset")},
	{"ben", list("black and white, new york, street")},
	{"ana", list("hiking, mountains, snow, sunset")},
}

// A scene keeps tags that belong together on one photo. Each list starts with its commonest.
type scene struct {
	subjects []string
	places   []string // at most one to a photo
	months   []time.Month
}

var scenes = []scene{
	{
		subjects: list("beach, sunset, ocean, summer, waves, seaside, golden hour, surfing, sand, lighthouse, palm trees, boats, sunrise"),
		places:   list("portugal, california, greece, bali, côte d'azur"),
		months:   []time.Month{time.May, time.June, time.July, time.August, time.September},
	},
	{
		subjects: list("street, architecture, night, city, skyline, sunset, street art, rain, subway, neon, bridge, reflection"),
		places:   list("new york, tokyo, paris, london, são paulo, zürich, istanbul"),
	},
	{
		subjects: list("mountains, landscape, hiking, sunset, lake, forest, sunrise, fog, waterfall, camping, milky way"),
		places:   list("alps, iceland, norway, patagonia, new zealand"),
	},
	{subjects: list("portrait, family, friends, smile, wedding, studio, golden hour, kids, fashion")},
	{
		subjects: list("snow, winter, mountains, skiing, ice, northern lights, cabin"),
		places:   list("alps, norway, iceland"),
		months:   []time.Month{time.December, time.January, time.February, time.March},
	},
	{
		subjects: list("food, coffee, café, breakfast, market, sushi, street food, crème brûlée"),
		places:   list("paris, tokyo, new york"),
	},
	{subjects: list("nature, wildlife, birds, flowers, macro, dog, cat, garden, sunflower")},
}

var (
	styles = list("black and white, film, color, long exposure, 35mm, drone, minimal, panorama")
	owners = list("ana, ben, chen, dara, emeka, freya, gabriel, hana, ines, jonas, kavya, luca")
)

var synonyms = []tagging.Synonym{
	{From: "nyc", To: "new york"},
	{From: "b&w", To: "black and white"},
	{From: "bw", To: "black and white"},
	{From: "sundown", To: "sunset"},
	{From: "sea", To: "ocean"},
	{From: "colour", To: "color"},
}

var commonSearches = list(`sunset beach, new york at night, street photography, sunset over the ocean,
	black and white portrait, mountain lake, northern lights, summer wallpaper, tokyo neon, wedding ideas,
	golden hour portrait, snowy mountains, surfing portugal, paris café, beach wedding, milky way, sunflower field,
	new york skyline, foggy forest, sunrise hike, street food market, iceland waterfall, long exposure city,
	birds in flight, cozy cabin, dog on the beach, film look, macro flowers, rainy street, sushi close up`)

func list(text string) []string {
	parts := strings.Split(text, ",")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

// links returns the same links on every call, oldest first.
func links() []tagging.Link {
	random := rand.New(rand.NewPCG(2024, 1))
	gap := lastUpload.Sub(firstUpload) / photoCount
	var all []tagging.Link
	for i := range photoCount {
		at := firstUpload.Add(time.Duration(i)*gap + time.Duration(random.Int64N(int64(gap)))).Truncate(time.Second)
		shot := shoot(random, at.Month())
		if i < len(knownPhotos) {
			shot = knownPhotos[i]
		}
		item := "p" + strconv.Itoa(i+1)
		all = append(all, tagging.Link{Relation: tagging.Users, Item: item, Name: shot.owner, At: &at})
		for _, tag := range shot.tags {
			all = append(all, tagging.Link{Relation: tagging.Tags, Item: item, Name: tag, At: &at})
		}
	}
	return all
}

func shoot(random *rand.Rand, month time.Month) photo {
	where := favor(random, scenes)
	for where.months != nil && !slices.Contains(where.months, month) && random.IntN(5) > 0 {
		where = favor(random, scenes)
	}
	var tags []string
	for range 2 + random.IntN(3) {
		tags = append(tags, favor(random, where.subjects))
	}
	if where.places != nil && random.IntN(10) < 7 {
		tags = append(tags, favor(random, where.places))
		if random.IntN(10) < 3 {
			tags = append(tags, "travel")
		}
	}
	if random.IntN(10) < 3 {
		tags = append(tags, favor(random, styles))
	}
	slices.Sort(tags)
	return photo{owner: favor(random, owners), tags: slices.Compact(tags)}
}

// favor picks one of choices, an earlier one more often than a later one.
func favor[T any](random *rand.Rand, choices []T) T {
	return choices[random.IntN(1+random.IntN(len(choices)))]
}

func searches() []suggest.CountRow {
	rows := make([]suggest.CountRow, len(commonSearches))
	for i, text := range commonSearches {
		rows[i] = suggest.CountRow{Row: int64(i + 1), Text: text, Count: int64(4817 / (i + 2))}
	}
	return rows
}

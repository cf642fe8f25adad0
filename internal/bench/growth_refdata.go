package main

import (
	"fmt"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func init() {
	register("G1", growthOfLists)
	register("G2", growthOfTrees)
	register("G3", growthOfTenancy)
	register("G4", growthOfHistory)
}

func madeUpEntries(n int, locales []string, word string) []refdata.Entry {
	entries := make([]refdata.Entry, n)
	for i := range entries {
		entries[i].Code = fmt.Sprintf("%08X", uint32(i)*2654435761)
		for _, locale := range locales {
			entries[i].Labels = append(entries[i].Labels, refdata.EntryLabel{Locale: locale, Label: patch.Value(fmt.Sprint(word, " ", locale, " ", i))})
		}
	}
	return entries
}

func growthOfLists(b *B) {
	locales := []string{
		"en", "bg", "cs", "da", "de", "el", "es", "et", "fi", "fr", "ga", "hr", "hu", "it", "lt", "lv", "mt", "nl", "pl", "pt", "ro", "sk", "sl", "sv",
	}
	ctx := b.Context()
	run := func(n int) []step {
		l := newLists(b)
		l.createSet("list")
		first, second := madeUpEntries(n, locales, "größe"), madeUpEntries(n, locales, "änderung")
		french := refdata.Options{Locale: "fr-CA"}
		var update refdata.ImportRef
		byLabel := func() error {
			return errorOf(l.List(ctx, "acme", "list", refdata.ListQuery{Options: french, Sort: refdata.SortByLabel, Paging: refdata.Paging{Limit: 50}}))
		}
		search := func() error {
			return errorOf(l.Search(ctx, "acme", "list", refdata.SearchQuery{Options: french, Text: "grosse fr 12"}))
		}
		return []step{
			b.once("import", 10, func() error { l.load("list", first); return nil }),
			b.once("load cold", 10, func() error { return errorOf(l.ResolveCode(ctx, "acme", "list", first[0].Code, french)) }),
			b.warm("take a snapshot", 10, func() error { return errorOf(l.Snapshot(ctx, "acme", "list", french)) }),
			b.once("sort by label", 10, byLabel),
			b.warm("page by label", 1, byLabel),
			b.once("index for search", 10, search),
			b.warm("search", 10, search),
			b.once("import a change to every code", 10, func() error { update = l.load("list", second); return nil }),
			b.once("compare two versions", 10, func() error { return errorOf(l.Compare(ctx, "", "list", refdata.CompareQuery{From: "2"})) }),
			b.once("roll back", 10, func() error { return errorOf(l.RollbackImport(ctx, listSteward, update)) }),
		}
	}
	b.growth("20,000 against 2,000 codes in 24 locales", run(2000), run(20_000))
}

func growthOfTrees(b *B) {
	ctx := b.Context()
	run := func(depth int) []step {
		l := newLists(b)
		l.createSet("chain")
		entries := madeUpEntries(depth, []string{"en"}, "level")
		for i := 1; i < depth; i++ {
			entries[i].Parent = patch.Value(entries[i-1].Code)
		}
		root, leaf := entries[0].Code, entries[depth-1].Code
		var chain refdata.ImportRef
		return []step{
			b.once("import", 10, func() error { chain = l.load("chain", entries); return nil }),
			b.warm("list ancestors", 10, func() error { return errorOf(l.Ancestors(ctx, "acme", "chain", leaf, refdata.Options{})) }),
			b.warm("list children", 1, func() error { return errorOf(l.Children(ctx, "acme", "chain", root, refdata.Options{})) }),
			b.warm("search under a code", 10, func() error {
				return errorOf(l.Search(ctx, "acme", "chain", refdata.SearchQuery{Text: "level", Parent: entries[depth-5].Code}))
			}),
			b.once("add a code under the leaf", 10, func() error {
				tx, err := l.pool.Begin(ctx)
				b.Must(err)
				b.Must(errorOf(l.WithTx(tx).CreateCode(ctx, listSteward, "chain", refdata.CodeInput{Code: "new", Parent: leaf, Labels: []refdata.Label{{Locale: "en", Label: "n"}}})))
				return tx.Rollback(ctx)
			}),
			b.once("roll back", 10, func() error { return errorOf(l.RollbackImport(ctx, listSteward, chain)) }),
		}
	}
	b.growth("a tree 10,000 against 1,000 deep", run(1000), run(10_000))
}

func growthOfTenancy(b *B) {
	ctx := b.Context()
	run := func(sets, tenants int) []step {
		l := newLists(b)
		entries := madeUpEntries(20, []string{"en"}, "code")
		names := make([]string, tenants)
		for i := range names {
			names[i] = fmt.Sprint("tenant", i)
		}
		for i := range sets {
			l.createSet(fmt.Sprint("set", i))
			l.load(fmt.Sprint("set", i), entries)
		}
		l.overrideSome("set0", names, 1)
		var cold lists
		next := 0
		read := func(tenant, set string) error {
			return errorOf(cold.ResolveCode(ctx, tenant, set, entries[0].Code, refdata.Options{}))
		}
		return []step{
			b.warm("start a Service", 1, func() error { cold = l.coldNode(); cold.Close(); return nil }),
			b.warm("list 100 sets", 10, func() error {
				return errorOf(l.ListValueSets(ctx, refdata.ValueSetQuery{Paging: refdata.Paging{Limit: 100}}))
			}),
			b.warm("read a set for the first time", 1, func() error {
				if next++; next == 1 {
					cold = l.coldNode()
				}
				return read("", fmt.Sprint("set", next))
			}),
			b.warm("read for a tenant for the first time", 1, func() error { next++; return read(names[next], "set0") }),
			b.warm("edit a code", 1, func() error { next++; l.relabel("set0", entries[0].Code, fmt.Sprint(next)); return nil }),
		}
	}
	b.growth("1,000 sets and 10,000 tenants against 100 and 1,000", run(100, 1000), run(1000, 10_000))
}

package web

import (
	"bytes"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/loopwatch/loopwatch/docs"
)

type manualPage struct {
	Title string
	Body  template.HTML
}

// manual shows a page of docs/ under its own path, so that its relative links work. It needs no
// database, since some runbooks are about losing it.
func (p *Pages) manual(w http.ResponseWriter, r *http.Request) {
	name := chi.URLParam(r, "*")
	source, err := docs.Pages.ReadFile(name)
	if err != nil {
		p.fail(w, r, http.StatusNotFound, "Not found", "The manual has no such page.")
		return
	}
	if path.Ext(name) != ".md" {
		setSecurityHeaders(w.Header())
		http.ServeFileFS(w, r, docs.Pages, name)
		return
	}
	markdown := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := markdown.Parser().Parse(text.NewReader(source))
	unlinkUnserved(document, path.Dir(name))
	var body bytes.Buffer
	_ = markdown.Renderer().Render(&body, source, document) // A buffer takes every write.
	title, _, _ := strings.Cut(strings.TrimPrefix(string(source), "# "), "\n")
	p.render(w, r, http.StatusOK, "manual.html", manualPage{title, template.HTML(body.String())}) //nolint:gosec // It is built in, and goldmark drops raw HTML.
}

// unlinkUnserved leaves only the text of links to the rest of the repository.
func unlinkUnserved(node ast.Node, dir string) {
	for child := node.FirstChild(); child != nil; {
		next := child.NextSibling()
		if link, ok := child.(*ast.Link); ok && !isServed(dir, string(link.Destination)) {
			for link.HasChildren() {
				node.InsertBefore(node, link, link.FirstChild())
			}
			node.RemoveChild(node, link)
		} else {
			unlinkUnserved(child, dir)
		}
		child = next
	}
}

func isServed(dir, target string) bool {
	file, _, _ := strings.Cut(target, "#")
	if file == "" || strings.Contains(file, "://") {
		return true
	}
	info, err := fs.Stat(docs.Pages, path.Join(dir, file))
	return err == nil && !info.IsDir()
}

// Package js embeds the browser SDK, which the server offers under /sdk/.
package js

import (
	"embed"
	"io/fs"
)

//go:embed *.js
var modules embed.FS

// Files holds the SDK's modules. The entry is vicinity.js.
var Files fs.FS = modules

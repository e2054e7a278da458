// Command findpostgres prints the folder of the Postgres programs that the
// server would use, or nothing if there are none.
package main

import (
	"fmt"

	"github.com/loopwatch/loopwatch/internal/store/localpg"
)

func main() {
	if dir, err := localpg.FindPrograms(); err == nil {
		fmt.Println(dir)
	}
}

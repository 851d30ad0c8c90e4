// Spends three quarters of its time under heavy and a quarter under light.
package main

import "fmt"

var sink uint64

//go:noinline
func spin(steps int) uint64 {
	x := sink
	for i := 0; i < steps; i++ {
		x = (x^(x>>7))*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func heavy() { sink = spin(3000000) }

//go:noinline
func light() { sink = spin(1000000) }

func main() {
	for i := 0; i < 200; i++ {
		heavy()
		light()
	}
	fmt.Println("done")
}

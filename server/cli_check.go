package server

import "fmt"

type checkCommand struct{ configFlags }

func (c *checkCommand) Run(in *invocation) error {
	p, err := c.plan(in)
	if err != nil {
		return err
	}
	for _, warning := range p.warnings {
		fmt.Fprintln(in.stderr, "warning:", warning)
	}
	return p.config.Print(in.stdout)
}

package room

// Limits bounds what one player can ask of a room. They are keys under limits in the config file.
type Limits struct {
	// MessageSize is the largest command or message, in bytes.
	MessageSize int `yaml:"message_size"`
	// JSONDepth is the deepest nesting of any JSON from a client.
	JSONDepth int `yaml:"json_depth"`
	// PropsSize is the largest set of props, metadata, join data or create options, in bytes of JSON.
	PropsSize int `yaml:"props_size"`
	// ClientPropsSize is the part of an entity's props that its client may set, and the largest filter.
	ClientPropsSize int `yaml:"client_props_size"`
	// CommandRate and CommandBytes are per second; three seconds' worth may come at once.
	CommandRate  int `yaml:"command_rate"`
	CommandBytes int `yaml:"command_bytes"`
	// Backlog is the most bytes of messages that a player may leave unacknowledged.
	Backlog int `yaml:"backlog"`
}

// DefaultLimits returns limits that lie above honest use.
func DefaultLimits() Limits {
	return Limits{
		MessageSize:     64 << 10,
		JSONDepth:       32,
		PropsSize:       8 << 10,
		ClientPropsSize: 1 << 10,
		CommandRate:     150,
		CommandBytes:    128 << 10,
		Backlog:         2 << 20,
	}
}

// Validate returns a *ConfigError for the first impossible limit.
func (l Limits) Validate() error {
	c := &checker{}
	// The least message size leaves room for a browser's WebRTC offer.
	within(c, l.MessageSize, 4<<10, 1<<20, "message_size")
	within(c, l.JSONDepth, 4, 1000, "json_depth")
	within(c, l.PropsSize, 32, 1<<20, "props_size")
	within(c, l.ClientPropsSize, 16, l.PropsSize/2, "client_props_size")
	within(c, l.CommandRate, 1, 100_000, "command_rate")
	within(c, l.CommandBytes, (l.MessageSize+commandBurst-1)/commandBurst, 1<<28, "command_bytes")
	within(c, l.Backlog, 4*l.MessageSize, 8<<20, "backlog")
	return c.err
}

// commandBurst is the seconds' worth of commands that may come at once, as after a stall.
const commandBurst = 3

// Limits on game code. No client reaches them, so they have no config key.
const (
	maxTimers = 100_000
	maxJobs   = 256
	maxEvents = 4096
)

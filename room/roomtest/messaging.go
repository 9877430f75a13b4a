package roomtest

// SendTo steps until a whisper has reached the other player, or has been refused.
func (p *Player) SendTo(playerID, name string, data any) error {
	return p.awaitError("a whisper", func(done func(error)) { p.client.SendTo(playerID, name, data, done) })
}

// Publish steps until a message has reached a channel's subscribers, or has been refused.
func (p *Player) Publish(channel, name string, data any) error {
	return p.awaitError("a channel message", func(done func(error)) { p.client.Publish(channel, name, data, done) })
}

// Subscribe steps until the player has subscribed and has the channel's history, or has been refused.
func (p *Player) Subscribe(channel string) error {
	return p.awaitError("a subscription", func(done func(error)) { p.client.Subscribe(channel, done) })
}

// Unsubscribe steps until the player has unsubscribed, or has been refused.
func (p *Player) Unsubscribe(channel string) error {
	return p.awaitError("the end of a subscription", func(done func(error)) { p.client.Unsubscribe(channel, done) })
}

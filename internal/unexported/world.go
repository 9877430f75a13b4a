package unexported

// NextStepper is set by package world. It is world.NewStepper with one more argument in front:
// the *world.Stepper that the new one replaces, whose clock it takes over.
var NextStepper any

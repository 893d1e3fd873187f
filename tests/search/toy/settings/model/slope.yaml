name: slope
x: 0.5
tilt: 1
widths: []
luck: 0

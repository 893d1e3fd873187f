name: bowl
x: 0.25
widths: [8, 8]
luck: 0

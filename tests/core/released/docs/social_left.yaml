extends: social
people: {side: left}

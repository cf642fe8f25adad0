# Sales regions, by their number
"002":
  name: Africa
  name_id: Afrika
"019":
  name: Americas
  name_id: Amerika
"142":
  name: Asia
  name_id: Asia

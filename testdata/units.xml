<?xml version="1.0" encoding="UTF-8"?>
<catalogue issued="2026-01-05">
  <units>
    <unit code="KGM">
      <name>kilogram</name>
      <name xml:lang="fr">kilogramme</name>
      <symbol>kg</symbol>
    </unit>
    <unit code="MTK">
      <name>square metre</name>
      <name xml:lang="fr">mètre carré</name>
      <symbol>m²</symbol>
    </unit>
    <unit code="HUR">
      <name>hour</name>
      <name xml:lang="fr">heure</name>
      <symbol>h</symbol>
    </unit>
  </units>
</catalogue>

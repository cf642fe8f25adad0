name: Shifts
overridePolicy: tenant_override
file: shift.csv
mapping:
  code: Shift
  label: {en: Title}

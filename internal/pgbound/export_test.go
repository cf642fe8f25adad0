package pgbound

// ShareWith is Share with shorter times.
var ShareWith = share

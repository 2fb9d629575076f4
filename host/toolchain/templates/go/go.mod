module skills/{{name}}

go 1.24.0

require skillcell v0.0.0

// `skillcell build` keeps the SDK there.
replace skillcell => ./.skillcell/sdk

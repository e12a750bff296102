package folder

import "io/fs"

// ownerOf has nothing to tell: Windows has no numeric owners.
func ownerOf(fs.FileInfo) Owner { return Owner{} }

// SPDX-License-Identifier: Apache-2.0
pragma solidity ^0.8.28;

/// @notice One token's balance, and the running totals that explain it.
struct Flows {
    uint256 balance;
    uint256 deposited; // arrived from outside, the opening funds included
    uint256 bought;
    uint256 movedIn; // the predecessor's position
    uint256 sold;
    uint256 movedOut; // handed to a successor, or recovered to the treasury
    uint256 lost; // left without the account's doing
}

/// @notice Double entry for a token: the account writes it, the mandate audits it.
/// @dev Copying reported balances would make "the books match" mean nothing, and demanding that only swaps change
/// them would let a donation break them. Giving every change a cause does neither.
library Books {
    /// @notice Books whatever has happened to the balance since it was last written.
    function sync(Flows storage self, uint256 actual) internal {
        uint256 balance = self.balance;
        if (actual == balance) return;
        if (actual > balance) self.deposited += actual - balance;
        else self.lost += balance - actual;
        self.balance = actual;
    }

    function sell(Flows storage self, uint256 amount) internal {
        self.balance -= amount;
        self.sold += amount;
    }

    function buy(Flows storage self, uint256 amount) internal {
        self.balance += amount;
        self.bought += amount;
    }

    function moveIn(Flows storage self, uint256 amount) internal {
        self.balance += amount;
        self.movedIn += amount;
    }

    function moveOut(Flows storage self, uint256 amount) internal {
        self.balance -= amount;
        self.movedOut += amount;
    }

    /// @notice Whether `next` adds up, and follows from `self` by trading exactly `sold` and `bought`.
    function leadsTo(Flows storage self, Flows memory next, uint256 sold, uint256 bought) internal view returns (bool) {
        return next.sold == self.sold + sold && next.bought == self.bought + bought && next.deposited >= self.deposited
            && next.movedIn >= self.movedIn && next.movedOut >= self.movedOut && next.lost >= self.lost
            && next.balance + next.sold + next.movedOut + next.lost == next.deposited + next.bought + next.movedIn;
    }
}
